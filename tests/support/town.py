"""What a simulated town needs beside its sites: Overture's places, and portals that are not the real ones."""

import pyarrow as pa
import pyarrow.parquet as pq
from shapely import Point

from doorstep.profiles import load_profiles

DELFT = (52.01, 4.36)


def overture_place(name, websites, kind="real_estate_agent", at=DELFT):
    north, east = at
    return {
        "geometry": Point(east, north).wkb,
        "bbox": {"xmin": east, "xmax": east, "ymin": north, "ymax": north},
        "names": {"primary": name},
        "websites": websites,
        "taxonomy": {"primary": kind, "hierarchy": ["services_and_business", kind], "alternates": ["office"]},
    }


def write_places(path, places):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(places), path)
    return str(path)


def replace_portals(folder, **search_urls):
    """Every shipped profile gives way to one with no search, but for those named, which get a local one."""
    (profiles := folder / "profiles").mkdir(parents=True, exist_ok=True)
    for profile in load_profiles():
        url = search_urls.get(profile.name)
        text = f'hosts = ["{url.split("/")[2] if url else profile.name + ".invalid"}"]\ncountry = "NL"\n'
        if url:
            text += f'search_urls = [{{ transaction = "rent", url = "{url}", cities = ["Delft"] }}]\n'
        (profiles / f"{profile.name}.toml").write_text(text)
    urls = {one.url for profile in load_profiles(profiles) for one in profile.search_templates}
    assert urls == set(search_urls.values())
