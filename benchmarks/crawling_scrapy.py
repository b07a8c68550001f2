"""The peer: an ordinary Scrapy spider that fetches each page and writes five fields as JSON Lines."""

import time
from pathlib import Path

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess


class Properties(Spider):
    name = "homes"

    def parse(self, response):
        yield {
            "title": response.css("h1 ::text").get(),
            "price": response.css('[class*="price"] ::text').get(),
            "address": response.css('[class*="address"] ::text').get(),
            "description": response.css('meta[name="description"]::attr(content)').get(),
            "photo": response.css('meta[property="og:image"]::attr(content)').get(),
        }


def crawl(folder: Path, warm_up: list[str], urls: list[str]) -> float:
    output, scraped_at = folder / "homes.jsonl", []

    def note_time():
        scraped_at.append(time.process_time())

    process = AsyncCrawlerProcess(
        {
            "FEEDS": {output: {"format": "jsonlines"}},
            "ROBOTSTXT_OBEY": True,
            "DOWNLOAD_DELAY": 0,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    crawler = process.create_crawler(Properties)
    crawler.signals.connect(note_time, signals.item_scraped)
    process.crawl(crawler, start_urls=warm_up + urls)
    process.start(install_signal_handlers=False)
    assert len(output.read_bytes().splitlines()) == len(warm_up) + len(urls)
    return scraped_at[-1] - scraped_at[len(warm_up) - 1]
