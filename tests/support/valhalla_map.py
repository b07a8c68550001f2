"""Writes a small town's map and a Valhalla's settings. Valhalla's own Python runs it: `FOLDER PORT`.

The town is a grid of streets. A river runs from north to south through its middle, with one bridge at the
south end. The bridge is one-way for cars, from west to east.
"""

import json
import sys
from pathlib import Path

import osmium
import valhalla

SIZE, WEST_BANK = 21, 10
folder, port = Path(sys.argv[1]), sys.argv[2]


def node(row, column):
    return 1 + row * SIZE + column


streets = [([node(row, column) for row in range(SIZE)], {}) for column in range(SIZE)]
for row in range(SIZE):
    for bank in (range(WEST_BANK + 1), range(WEST_BANK + 1, SIZE)):
        streets.append(([node(row, column) for column in bank], {}))
streets.append(([node(0, WEST_BANK), node(0, WEST_BANK + 1)], {"oneway": "yes", "oneway:bicycle": "no"}))

with osmium.SimpleWriter(str(folder / "town.osm.pbf")) as writer:
    for row in range(SIZE):
        for column in range(SIZE):
            longitude = 4.3 + column * 0.003 + (0.012 if column > WEST_BANK else 0)
            writer.add_node(
                osmium.osm.mutable.Node(id=node(row, column), location=(longitude, 52 + row * 0.002))
            )
    for number, (nodes, tags) in enumerate(streets, 1):
        writer.add_way(osmium.osm.mutable.Way(id=number, nodes=nodes, tags={"highway": "residential"} | tags))

(folder / "tiles").mkdir()
config = valhalla.get_config(tile_dir=folder / "tiles", tile_extract="")
config["httpd"]["service"]["listen"] = f"tcp://127.0.0.1:{port}"
(folder / "valhalla.json").write_text(json.dumps(config).replace("ipc:///tmp/", f"ipc://{folder}/"))
