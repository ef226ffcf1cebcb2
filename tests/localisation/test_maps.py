import numpy as np
import PIL.Image
import pytest

from probvision.course.datasets import places
from probvision.localisation import GeoMap, Tile, locate, read_tiles

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 60), dtype=np.uint8)
BOUNDS = (36.004, -115.006, 36.0, -115.0)


def mosaic(tiles):
    (sheet,) = GeoMap.of(tiles).sheets
    return sheet


@pytest.mark.parametrize("mercator", [False, True])
def test_a_sheet_has_square_pixels_and_keeps_a_spot_in_its_place(mercator):
    y, x = np.mgrid[:200, :300]
    tile = Tile(np.exp(-((x - 210) ** 2 + (y - 90) ** 2) / 18), (62, 20, 60, 24), mercator)
    sheet = mosaic([tile])
    assert np.divide(*sheet.pixel_metres) == pytest.approx(1, abs=0.01)
    y, x = np.indices(sheet.image.shape)
    spot = sheet.to_degrees([np.average(v, weights=sheet.image) for v in (x, y)])
    assert tile.to_pixels(spot) == pytest.approx([210, 90], abs=0.03)


def test_rounded_bounds_leave_no_seam():
    shift = np.array([0, 0.0061, 0, 0.0061])
    west = PICTURE.copy()
    west[:, -5:] = 250
    sheet = mosaic([Tile(west, BOUNDS), Tile(west[:, ::-1], BOUNDS + shift)])
    middle = sheet.image.shape[1] // 2
    assert (sheet.image[:, middle - 3 : middle + 3] == 250).all()


@pytest.mark.parametrize("step", [(1, 4), (0.004, 0.006)], ids=["far apart", "a diagonal chain"])
def test_scattered_tiles_take_little_more_room_than_their_pixels(step):
    sheets = GeoMap.of(Tile(PICTURE, BOUNDS + n * np.tile(step, 2)) for n in range(20)).sheets
    assert 0.95 < sum(sheet.image.size for sheet in sheets) / (20 * PICTURE.size) < 2.5


def test_a_fine_inset_does_not_enlarge_a_coarse_map():
    sheets = GeoMap.of([Tile(PICTURE, BOUNDS), Tile(PICTURE, (38, -117, 34, -112))]).sheets
    assert sum(sheet.image.size for sheet in sheets) < 3 * PICTURE.size


def test_too_many_pixels_and_no_tiles_are_refused():
    with pytest.raises(ValueError, match="100 megapixels"):
        GeoMap.of([Tile(np.zeros((1000, 1500), np.uint8), BOUNDS)] * 70)
    with pytest.raises(ValueError, match="needs from 1"):
        GeoMap.of([])


@pytest.fixture
def table(tmp_path):
    PIL.Image.fromarray(PICTURE).save(tmp_path / "a é.png")
    return tmp_path / "map.csv"


@pytest.mark.parametrize(
    "text",
    [
        'Filename, Top_lat,Top_lon,Bottom_lat,Bottom_lon\n"a é.png", 36.004, -115.006, 36, -115',
        "West;South;East;North;File\n-115,0060;36;-115;36,0040;a é.png",
        "name,zoom,File,east,south,west,north,preview\nA,3,a é.png,-115,36,-115.006,36.004,b.png",
        "north,west,south,east,file\n36.004,-115.006,36,-115,a é.png",
        "name,picture,top,left,bottom,right\nA,a é.png,36.004,-115.006,36,-115",
    ],
)
def test_a_table_of_tiles_is_read_by_order_or_by_name(table, text):
    table.write_text(text, encoding="utf-8")
    (tile,) = read_tiles(table)
    assert tuple(tile.bounds) == BOUNDS
    assert np.array_equal(tile.image, PICTURE)
    sheets = GeoMap.read(table).sheets + GeoMap.read(table.with_name("a é.png"), BOUNDS).sheets
    assert np.array_equal(*(sheet.image for sheet in sheets))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,north,west\na é.png,1,2", "needs the columns"),
        ("file,zoom,n,w,s,e\na é.png,3,2,1,1,2", "needs the columns"),
        ("photo,mask,n,w,s,e\na é.png,b.png,2,1,1,2", "photo or mask may list the tiles"),
        ("file,north,west,south,east\na é.png,2°N,1,1,2", "column north must hold only numbers"),
        ("file,north,west,south,east\nb.png,2,1,1,2", "tile 'b.png'"),
        ("file,north,west,south,east\na é.png,1,1,2,2", "tile 'a é.png': north must"),
        pytest.param("file,n,w,s,e" + "\nb.png,2,1,1,2" * 2001, "2,000 tiles", id="many"),
    ],
)
def test_a_bad_table_names_its_fault(table, text, message):
    table.write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        GeoMap.read(table)


def test_a_picture_needs_bounds(table):
    with pytest.raises(ValueError, match="needs bounds"):
        GeoMap.read(table.with_name("a é.png"))


def save_with_alpha(path, grey, seen, kind):
    if kind == "palette":
        picture = PIL.Image.fromarray(np.where(seen, grey.clip(1), 0)).convert("P")
        picture.save(path, transparency=0)
    else:
        levels = np.dstack([grey * seen, seen * np.uint8(255)])
        PIL.Image.fromarray(levels).convert(kind).save(path)


@pytest.mark.parametrize(("kind", "suffix"), [("LA", "png"), ("RGBA", "tif"), ("palette", "png")])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_transparent_border_does_not_hide_a_neighbour(kind, suffix, order, tmp_path):
    y, x = np.indices(PICTURE.shape)
    save_with_alpha(tmp_path / f"a.{suffix}", PICTURE, x + y < 60, kind)
    save_with_alpha(tmp_path / f"b.{suffix}", PICTURE, x + y > 40, kind)
    rows = [f"{name}.{suffix},36.004,-115.006,36,-115" for name in order]
    (tmp_path / "map.csv").write_text("\n".join(["file,north,west,south,east", *rows]))
    joined = mosaic(read_tiles(tmp_path / "map.csv")).image
    whole = mosaic([Tile(PICTURE, BOUNDS)]).image
    diagonal = mosaic([Tile(np.uint8(x + y), BOUNDS)]).image.astype(int)
    blended = (abs(diagonal - 40) <= 2) | (abs(diagonal - 60) <= 2)  # on a border's edge
    assert abs(joined.astype(int) - whole)[~blended].max() <= 1


def test_a_photo_is_found_under_a_neighbour_s_transparent_border(tmp_path):
    ground = places.las_vegas().image[:400, :600]
    x = np.indices(ground.shape)[1]
    save_with_alpha(tmp_path / "west.png", ground, x < 350, "LA")
    save_with_alpha(tmp_path / "east.png", ground, x >= 330, "LA")
    table = "file,north,west,south,east\nwest.png,0.004,10,0,10.006\neast.png,0.004,10,0,10.006"
    (tmp_path / "map.csv").write_text(table)
    fix = locate(ground[50:290, 20:300], GeoMap.read(tmp_path / "map.csv"))
    assert (fix.latitude, fix.longitude) == pytest.approx((0.0023, 10.0016), abs=3e-6)


def test_files_are_looked_for_as_they_were_typed(tmp_path):
    PIL.Image.fromarray(PICTURE).save(tmp_path / "007", "PNG")
    (tmp_path / "map.csv").write_text("file,north,west,south,east\n007,36.004,-115.006,36,-115")
    assert np.array_equal(read_tiles(tmp_path / "map.csv")[0].image, PICTURE)


def test_a_sheet_keeps_colour_and_says_where_it_is_unmapped():
    orange = Tile(np.full((40, 60, 3), (250, 120, 10), np.uint8), BOUNDS)
    grey = Tile(np.full((40, 60), 70, np.uint8), orange.bounds + np.tile([-0.002, 0.006], 2))
    assert grey.colour is None
    assert mosaic([grey]).colour is None
    assert mosaic([orange]).opacity is None
    sheet = mosaic([orange, grey])
    for joined in (sheet, mosaic([sheet])):
        assert joined.colour[[0, -1], [0, -1]].tolist() == [[250, 120, 10], [70, 70, 70]]
        assert joined.image[0, 0] == 146
        assert joined.opacity[[0, -1, 0, -1], [0, -1, -1, 0]].tolist() == [255, 255, 0, 0]
