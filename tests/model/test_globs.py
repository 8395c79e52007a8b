"""The fast path for plain globs answers as pathspec does."""

from itertools import product

from memkit.model.globs import full_spec, matcher


def joined(*parts):
    return ["/".join(one) for count in (1, 2, 3) for one in product(parts, repeat=count)]


def test_plain_globs_match_what_pathspec_matches():
    stems = joined("a", "a.py", "*.py", "a*", "**")
    paths = [path + end for path in joined("a", "ab", "a.py", "xpy") for end in ("", "/")]
    globs = [("".join(one),) for one in product(("", "/"), stems, ("", "/", "/**"))]
    for one in (*globs, ("a/", "*.py"), ("*.py", "!a/")):
        assert [*filter(matcher(one), paths)] == [*filter(full_spec(one).match_file, paths)], one
