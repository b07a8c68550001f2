"""Files that people save: pages, archives of pages, and mail."""

from doorstep.extract.saved.reading import read_saved
from doorstep.extract.saved.unpacking import SUFFIXES, Saved, saved_format, unpack
from doorstep.extract.saved.whole import read_saved_file

__all__ = ["SUFFIXES", "Saved", "read_saved", "read_saved_file", "saved_format", "unpack"]
