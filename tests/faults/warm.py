"""What the fork server imports once, so that each command starts at once."""

import doorstep.cli.app
import doorstep.collect.files.load
import doorstep.exports.datasets
import doorstep.jobs.watch
import doorstep.ops.backup
import doorstep.ops.restore
from doorstep.extract.tables import table_page
from tests.support.portal import detail_page

doorstep.parse(detail_page(1).encode(), "https://portal.example/flat-1000001")
table_page(b"title,price\nFlat,1500\n", "flats.csv")
