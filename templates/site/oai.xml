<?xml version="1.0" encoding="UTF-8"?>
<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.openarchives.org/OAI/2.0/ http://www.openarchives.org/OAI/2.0/OAI-PMH.xsd">
<responseDate>{{ response_date }}</responseDate>
<request{% for name, value in arguments.items %} {{ name }}="{{ value }}"{% endfor %}>{{ origin }}{% url "oai" %}</request>
{% if error %}<error code="{{ error.code }}">{{ error }}</error>{% else %}<{{ arguments.verb }}>{% if arguments.verb == "Identify" %}
  <repositoryName>{{ name }}</repositoryName>
  <baseURL>{{ origin }}{% url "oai" %}</baseURL>
  <protocolVersion>2.0</protocolVersion>
  <adminEmail>{{ email }}</adminEmail>
  <earliestDatestamp>{{ earliest }}</earliestDatestamp>
  <deletedRecord>persistent</deletedRecord>
  <granularity>YYYY-MM-DDThh:mm:ssZ</granularity>
  <description><oai-identifier xmlns="http://www.openarchives.org/OAI/2.0/oai-identifier" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.openarchives.org/OAI/2.0/oai-identifier http://www.openarchives.org/OAI/2.0/oai-identifier.xsd">
    <scheme>oai</scheme><repositoryIdentifier>{{ domain }}</repositoryIdentifier><delimiter>:</delimiter><sampleIdentifier>{{ sample_identifier }}</sampleIdentifier>
  </oai-identifier></description>
{% elif format %}<metadataFormat><metadataPrefix>{{ format.PREFIX }}</metadataPrefix><schema>{{ format.SCHEMA }}</schema><metadataNamespace>{{ format.NAMESPACE }}</metadataNamespace></metadataFormat>
{% elif venues %}{% for venue in venues %}<set><setSpec>{{ venue.slug }}</setSpec><setName>{{ venue.full_name|default:venue.name }}</setName></set>{% endfor %}
{% else %}{{ items_xml|safe }}
{% endif %}{% if resumption %}<resumptionToken cursor="{{ resumption.cursor }}">{{ resumption.token }}</resumptionToken>{% endif %}</{{ arguments.verb }}>{% endif %}
</OAI-PMH>
