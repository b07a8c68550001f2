import re
from pathlib import Path

from doorstep.channels import registry


def test_the_contributing_guides_channel_needs_only_its_entry_in_the_registry(monkeypatch):
    guide = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
    pigeon = {}
    exec(re.search(r"## Add a channel.*?```python\n(.*?)```", guide, re.DOTALL)[1], pigeon)
    *others, last = registry.CHANNELS.items()
    monkeypatch.setattr(registry, "CHANNELS", dict([*others, ("pigeon", pigeon["CHANNEL"]), last]))
    assert registry.read_recipients("pigeon://loft.example") == [
        ("pigeon", "pigeon://loft.example", "Pigeon post")
    ]
    assert not registry.needs_trust("pigeon://loft.example")
    assert registry.needs_trust("ntfy://topic")
