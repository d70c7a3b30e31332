"""Which addresses of one memory are in use, and when: for a dump's buffers, and for a program's accesses."""
