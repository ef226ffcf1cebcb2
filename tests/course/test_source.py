from functools import cached_property

from probvision.course.display import source


class Square:
    @classmethod
    def unit(cls):
        return cls()

    @property
    def side(self):
        return 1

    @cached_property
    def area(self):
        return 1 * 1


def test_methods_and_properties_show_as_one_block_of_dedented_python(monkeypatch):
    shown = []
    monkeypatch.setattr(source, "publish_display_data", shown.append)
    source.show_source(Square.unit, Square.side, Square.area)
    assert [data["text/markdown"] for data in shown] == [
        "````python\n@classmethod\ndef unit(cls):\n    return cls()\n\n\n"
        "@property\ndef side(self):\n    return 1\n\n\n"
        "@cached_property\ndef area(self):\n    return 1 * 1\n````"
    ]
