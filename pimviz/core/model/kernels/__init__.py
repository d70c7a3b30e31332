"""The compiled loops that go over every note, with the record and the words that they know."""
