"""The cache of tables never gives another table than the one that it was given."""

import pandas as pd

from unbrake.datasets.cache import cached_table

TABLE = pd.DataFrame({"tmb": [1.5, 2.0]}, pd.Index(["a", "b"], name="sample"))


def test_a_wrong_bit_anywhere_in_an_entry_has_it_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("UNBRAKE_CACHE", str(tmp_path))
    cached_table("small", 0, TABLE.copy)
    (entry,) = (tmp_path / "tables").iterdir()
    whole = entry.read_bytes()
    pd.testing.assert_frame_equal(cached_table("small", 0, pd.DataFrame), TABLE)
    for at in range(0, len(whole), 7):
        entry.write_bytes(whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :])
        pd.testing.assert_frame_equal(cached_table("small", 0, TABLE.copy), TABLE)
        assert entry.read_bytes() == whole
