from catalogue.console import main

if __name__ == "__main__":
    main()
