import pandas as pd
import pytest

from pimviz.support.columns import categorical, nullable


@pytest.mark.parametrize("labels", [["b", None, "a", "b"], [f"name {n % 300}" for n in range(400)]])
def test_labels_give_the_column_that_pandas_infers(labels):
    pd.testing.assert_extension_array_equal(categorical(labels), pd.Categorical(labels))


def test_given_names_keep_their_order():
    column = categorical(["a", None], ["b", "a"])
    assert column.categories.tolist() == ["b", "a"] and column.codes.tolist() == [1, -1]


@pytest.mark.parametrize("numbers", [[], [None], [0, None, -(2**62) - 1]])
def test_numbers_give_the_column_that_pandas_infers(numbers):
    pd.testing.assert_extension_array_equal(nullable(numbers), pd.array(numbers, dtype="Int64"))
