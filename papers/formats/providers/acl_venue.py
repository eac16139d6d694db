"""The ACL Anthology's YAML venue files. A file's stem is the venue's id in the collections."""

import re
from collections.abc import Iterator

from papers.bibliography.record import Item, VenueKind, VenueRecord
from papers.formats.base import MEGABYTE, InputFile, UnreadableFile

_REQUIRED_KEY = re.compile(r"(?:^|[\r\n])(acronym|name):\s")


def can_read(file: InputFile) -> bool:
    return file.suffix in (".yaml", ".yml") and len(_REQUIRED_KEY.findall(file.head_text)) == 2


def read(file: InputFile) -> Iterator[Item]:
    import yaml

    source = file.read_all(MEGABYTE).decode(file.encoding)
    try:
        fields = yaml.load(source, yaml.BaseLoader)  # Keeps strings: NO is an acronym, not False.
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:150]
        raise UnreadableFile("is not valid YAML: {}", cause, code="invalid_yaml") from None
    if not isinstance(fields, dict) or not all(
        isinstance(fields.get(name), str) for name in ("acronym", "name")
    ):
        message = "is not a venue of the ACL Anthology: it needs an acronym and a name"
        raise UnreadableFile(message, code="invalid_acl_venue")
    if fields.get("type") == "journal":
        kind = VenueKind.JOURNAL
    elif re.match(r"[^(]*Workshop", fields["name"]):
        kind = VenueKind.WORKSHOP
    else:
        kind = VenueKind.CONFERENCE
    yield VenueRecord(fields["acronym"], fields["name"], file.path.name.partition(".")[0], kind)
