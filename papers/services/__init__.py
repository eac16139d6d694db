"""Write operations on catalogue data, shared by the admin, the API and the commands."""
