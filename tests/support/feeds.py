"""Feeds written for these tests."""

from xml.sax.saxutils import escape

from tests.support.portal import path_of
from tests.support.server import Reply


def xml(body):
    return Reply(body, headers={"Content-Type": "application/xml"})


def rss(site, prices):
    items = "".join(
        f"<item><title>2 bedroom flat to rent, Number {n} Road</title>"
        f"<link>{site}{path_of(n)}?utm_source=rss</link>"
        f"<description>{escape(f'<p>£{price:,} pcm</p><p>2 bedrooms · {50 + n} m²</p>')}</description>"
        f"<pubDate>Sun, 01 Mar 2026 09:00:00 +0100</pubDate>"
        f'<enclosure url="{site}/{n}.jpg" type="image/jpeg"/>'
        "<georss:point>51.5 -0.12</georss:point></item>\n"
        for n, price in prices.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<rss version="2.0" xmlns:georss="http://www.georss.org/georss">\n'
        f"<channel><title>Flats</title><language>en-GB</language>\n{items}</channel></rss>\n"
    )


def sitemap(dates, root="urlset"):
    tag = "url" if root == "urlset" else "sitemap"
    entries = "".join(
        f"<{tag}><loc>{escape(url)}</loc>{f'<lastmod>{day}</lastmod>' if day else ''}</{tag}>"
        for url, day in dates.items()
    )
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="nl">
<link rel="next" href="?page=2"/>
<entry><title>Appartement Kinkerstraat</title><link rel="self" href="/api/1"/>
<link href="https://www.pararius.nl/appartement-te-huur/amsterdam/0a1b2c3d/kinkerstraat"/>
<published>2026-03-01T08:00:00Z</published>
<content type="xhtml">
<div xmlns="http://www.w3.org/1999/xhtml"><p>€ 1.650 per maand</p><p>62 m²</p></div></content>
</entry>
<entry><title>Vijf tips voor huurders</title><link href="https://www.pararius.nl/nieuws/tips"/></entry>
</feed>
"""

KYERO = """<?xml version="1.0" encoding="UTF-8"?>
<root><kyero><feed_version>3</feed_version></kyero>
<property><id>A1</id><ref>V-17</ref><price>250000</price><currency>EUR</currency>
<price_freq>sale</price_freq>
<type>villa</type><town>Jávea</town><beds>3</beds><baths>2</baths>
<location><latitude>38.789</latitude><longitude>0.163</longitude></location>
<surface_area><built>120</built><plot>800</plot></surface_area>
<url><es>https://agency.example/es/casa/1234567</es><en>https://agency.example/en/home/1234567</en></url>
<desc><es>Con vistas.</es><en>With a view.</en></desc><features><feature>Pool</feature></features>
<images><image id="1"><url>https://agency.example/1.jpg</url></image></images></property>
<property><id>A2</id><price>900</price><price_freq>month</price_freq><type>apartment</type><town>Dénia</town>
<beds>0</beds></property>
<property><id>A3</id><price>900</price><price_freq>month</price_freq><beds>900</beds></property>
</root>
"""

TROVIT = """<?xml version="1.0" encoding="utf-8"?>
<trovit><ad><id><![CDATA[77]]></id><url><![CDATA[https://agency.co.uk/let/7654321]]></url>
<title><![CDATA[Flat by the park]]></title><type><![CDATA[For Rent]]></type>
<content><![CDATA[<p>Bright &amp; quiet.</p>]]></content>
<price period="weekly" currency="GBP"><![CDATA[350]]></price>
<property_type><![CDATA[Flat]]></property_type><floor_area unit="feet"><![CDATA[700]]></floor_area>
<rooms><![CDATA[2]]></rooms><city><![CDATA[Leeds]]></city>
<pictures><picture><picture_url><![CDATA[https://agency.co.uk/77.jpg]]></picture_url></picture></pictures></ad>
</trovit>
"""
