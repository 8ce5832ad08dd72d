import os
import pickle

import numpy as np
import pytest

from nbhelpers.dataset import read_pickle
from nbhelpers.errors import InputError

PLAIN = {
    "boxes": np.arange(14.0).reshape(2, 7),
    "no boxes": np.zeros((0, 7)),
    "by columns": np.arange(6, dtype=">f4").reshape(2, 3).T,
    "names": np.array(["car", "véhicule"]),
    "valid": np.array([True, False]),
    "scalars": [np.float32(1.5), np.int64(3), np.str_("bus"), None, "text", (1, 2.0)],
}


def saved(tmp_path, content):
    path = tmp_path / "my infos é.pkl"
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_data_comes_back_as_it_does_from_pickle(tmp_path, protocol):
    content = pickle.dumps(PLAIN, protocol)
    ours, theirs = read_pickle(saved(tmp_path, content)), pickle.loads(content)
    np.testing.assert_equal(ours, PLAIN)
    assert repr(ours) == repr(theirs)


def test_a_file_written_by_numpy_2_loads(tmp_path):
    content = pickle.dumps(PLAIN, 2).replace(b"numpy.core.", b"numpy._core.")
    assert b"numpy._core." in content
    np.testing.assert_equal(read_pickle(saved(tmp_path, content)), PLAIN)


def test_code_in_a_pickle_is_named_and_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match=r"asks for '\w+\.mkdir'"):
        read_pickle(saved(tmp_path, pickle.dumps({"infos": [MakesAFolder()]})))
    assert not (tmp_path / "made").exists()


def test_arrays_of_objects_are_refused(tmp_path):
    with pytest.raises(InputError, match="an array of object values"):
        read_pickle(saved(tmp_path, pickle.dumps(np.array([{}, None]))))


@pytest.mark.parametrize("content", [b"", b'{"infos": []}', pickle.dumps(PLAIN)[:200]])
def test_a_damaged_file_gets_one_message(tmp_path, content):
    with pytest.raises(InputError, match="cut off, damaged or not a pickle"):
        read_pickle(saved(tmp_path, content))


def test_a_missing_file_gets_one_message(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_pickle(tmp_path / "absent.pkl")
