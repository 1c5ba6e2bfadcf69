import pytest

from address_review_comments.files import replacing


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    file = tmp_path / "file"
    file.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(file) as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(("mode", "expected"), [(None, 0o600), (0o400, 0o400)])
def test_a_file_keeps_its_permissions_unless_others_are_given(tmp_path, mode, expected):
    file = tmp_path / "file"
    file.touch(0o600)
    with replacing(file, mode) as draft:
        draft.write_text("new")
    assert file.read_text() == "new" and file.stat().st_mode & 0o777 == expected


def test_a_link_is_replaced_and_its_target_stays(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    link.symlink_to(target)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (target.read_text(), link.read_text()) == ("old", "new")
