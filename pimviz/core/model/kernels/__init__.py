"""The compiled scanner of the notes, with the record that it fills and the words that it knows."""
