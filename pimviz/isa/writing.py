"""Writing a program in each of its formats."""


def save(program, path, format):
    raise NotImplementedError
