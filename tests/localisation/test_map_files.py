"""Maps that say where they are. The oracle is rasterio's exact transform of single points."""

import sys

import numpy as np
import PIL.Image
import pytest

from probvision.localisation import GeoMap, read_tiles
from probvision.localisation.map_files import read_tile

rasterio = pytest.importorskip("rasterio")
warp = pytest.importorskip("rasterio.warp")
Affine = rasterio.Affine

MARKS = np.array([[30.3, 25.6], [170.8, 40.1], [95.5, 101.2]])  # (x, y)
Y, X = np.mgrid[:130, :200]
SPOTS = np.uint8(np.rint(sum(250 * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / 12) for x, y in MARKS)))
RAMP = np.uint8(20 + X)
UTM = "EPSG:32630"
UTM_GRID = Affine(2, 0, 699_000, 0, -2, 5_710_000)
DEGREES_GRID = Affine(2e-5, 0, -0.13, 0, -2e-5, 51.5)


def save(path, bands, crs="EPSG:4326", grid=DEGREES_GRID, **options):
    bands = np.reshape(bands, (-1, *np.shape(bands)[-2:]))
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, grid, bands.dtype, **options
    ) as file:
        file.write(bands)
    return path


def save_with_world_file(path, suffix, grid):
    PIL.Image.fromarray(SPOTS).save(path, quality=100)
    x, y = rasterio.transform.xy(grid, 0, 0)  # a world file gives the first pixel's centre
    numbers = [grid.a, grid.d, grid.b, grid.e, x, y]
    path.with_suffix(suffix).write_text("\r\n".join(map(str, numbers)), "utf-8-sig")
    return path


def worst_miss(geo_map, crs, grid):
    """How many pixels the marks on the map's one sheet are from their true places."""
    (sheet,) = geo_map.sheets
    own = rasterio.transform.xy(grid, MARKS[:, 1], MARKS[:, 0])
    longitudes, latitudes = warp.transform(crs, "EPSG:4326", *own)
    y, x = np.indices(sheet.image.shape)
    misses = []
    for true in sheet.to_pixels(np.column_stack([latitudes, longitudes])):
        weights = sheet.image * (np.hypot(x - true[0], y - true[1]) < 13)
        found = [np.average(x, weights=weights), np.average(y, weights=weights)]
        misses.append(np.linalg.norm(found - true))
    return max(misses)


@pytest.mark.parametrize(
    ("crs", "grid"),
    [
        pytest.param(UTM, UTM_GRID, id="UTM"),
        pytest.param(UTM, UTM_GRID @ Affine.rotation(33), id="turned"),
        pytest.param(UTM, UTM_GRID @ Affine.scale(1, -1.3), id="south up, oblong pixels"),
        pytest.param(UTM, UTM_GRID @ Affine.scale(500), id="200 km"),
        pytest.param("EPSG:3857", Affine(2000, 0, 2.5e6, 0, -2000, 8.5e6), id="Web Mercator"),
        pytest.param("EPSG:32756", Affine(0.3, 0, 334_000, 0, -0.3, 6_252_000), id="Sydney"),
        pytest.param("EPSG:2263", Affine(0.5, 0, 990_000, 0, -0.5, 215_000), id="feet"),
        pytest.param("EPSG:27700", Affine(0.25, 0, 530_000, 0, -0.25, 180_000), id="other datum"),
        pytest.param("EPSG:31467", Affine(1, 0, 3_513_000, 0, -1, 5_404_000), id="north first"),
        pytest.param("EPSG:3031", Affine(5, 0, 310_000, 0, -5, -1_290_000), id="polar"),
        pytest.param("EPSG:4326", DEGREES_GRID, id="degrees"),
    ],
)
def test_marks_on_a_geotiff_keep_their_places(crs, grid, tmp_path):
    geo_map = GeoMap.read(save(tmp_path / "map #1 é!.TIF", SPOTS, crs, grid))
    assert worst_miss(geo_map, crs, grid) < 0.1
    assert np.divide(*geo_map.sheets[0].pixel_metres) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("a.jpg", ".jgw"),
        ("a.jpeg", ".JGW"),
        ("a.PNG", ".pgw"),
        ("a.tif", ".Tfw"),
        ("a.png", ".wld"),
    ],
)
def test_a_world_file_with_no_projection_may_be_in_degrees(name, suffix, tmp_path):
    path = save_with_world_file(tmp_path / name, suffix, DEGREES_GRID)
    assert worst_miss(GeoMap.read(path), "EPSG:4326", DEGREES_GRID) < 0.1


@pytest.mark.parametrize("source", ["prj", "aux.xml", "keyword"])
def test_a_world_file_in_metres_needs_its_projection(source, tmp_path):
    grid = UTM_GRID @ Affine.rotation(-12)
    path = save_with_world_file(tmp_path / "a.png", ".pgw", grid)
    with pytest.raises(ValueError, match=r"which projection.*crs="):
        GeoMap.read(path)
    wkt = rasterio.CRS.from_string(UTM).to_wkt(version="WKT1_ESRI")
    if source == "prj":
        (tmp_path / "A.PRJ").write_text(wkt, encoding="utf-8-sig")
    if source == "aux.xml":
        (tmp_path / "a.png.aux.xml").write_text(f"<PAMDataset><SRS>{wkt}</SRS></PAMDataset>")
    geo_map = GeoMap.read(path, crs=UTM if source == "keyword" else None)
    assert worst_miss(geo_map, UTM, grid) < 0.1


def test_the_mercator_flag_names_a_world_file_s_projection(tmp_path):
    path = save_with_world_file(tmp_path / "a.png", ".pgw", UTM_GRID)
    assert worst_miss(GeoMap.read(path, mercator=True), "EPSG:3857", UTM_GRID) < 0.1


def test_typed_bounds_overrule_a_geotiff_s_own(tmp_path):
    path = save(tmp_path / "a.tif", SPOTS, UTM, UTM_GRID)
    (sheet,) = GeoMap.read(path, (0.013, 10, 0, 10.02)).sheets
    assert sheet.bounds.tolist() == [0.013, 10, 0, 10.02]


@pytest.mark.parametrize("kind", ["no-data", "NaN", "alpha", "fifth band", "mask", "palette"])
def test_ground_with_no_data_is_transparent(kind, tmp_path):
    seen = X + Y > 60
    path = tmp_path / "a.tif"
    if kind == "no-data":  # a pixel with no red is still a pixel
        save(path, [0 * RAMP, RAMP * seen, RAMP * seen], nodata=0)
    elif kind == "NaN":
        save(path, np.where(seen, RAMP / 1000, np.nan))
    elif kind == "alpha":
        save(path, [RAMP, RAMP, RAMP, RAMP * seen], photometric="RGB", alpha="YES")
    elif kind == "fifth band":
        with rasterio.open(save(path, np.uint16([RAMP] * 4 + [seen])), "r+") as file:
            file.colorinterp = [*file.colorinterp[:4], rasterio.enums.ColorInterp.alpha]
    elif kind == "mask":
        with rasterio.open(save(path, RAMP), "r+") as file:
            file.write_mask(seen)
    else:
        with rasterio.open(save(path, 255 - RAMP * seen, nodata=255), "r+") as file:
            file.write_colormap(1, {index: (255 - index, 9, 0) for index in range(256)})
    tile = read_tile(path)
    assert np.array_equal(tile.opacity, 255 * seen)
    assert np.corrcoef(tile.image[seen], RAMP[seen])[0, 1] > 0.999


@pytest.mark.parametrize(
    ("dtype", "gain", "stray"),
    [("uint16", 9, 65535), ("int16", 3, -9999), ("float32", 1e-3, -3e38)],
)
def test_deep_levels_fill_eight_bits_despite_an_undeclared_border(dtype, gain, stray, tmp_path):
    levels = np.where(Y < 20, stray, gain * (500.0 + RAMP)).astype(dtype)
    tile = read_tile(save(tmp_path / "a.tif", levels))
    assert tile.image[50] == pytest.approx(np.linspace(0, 255, 200), abs=3)


def test_bands_are_shown_by_their_marked_colours(tmp_path):
    path = save(tmp_path / "a.tif", [RAMP, RAMP // 2, RAMP // 3, SPOTS, SPOTS])
    assert read_tile(path).colour[0, 100].tolist() == [120, 60, 40]
    with rasterio.open(path, "r+") as file:
        names = ["blue", "green", "red", "undefined", "undefined"]
        file.colorinterp = [rasterio.enums.ColorInterp[name] for name in names]
    assert read_tile(path).colour[0, 100].tolist() == [40, 60, 120]


@pytest.mark.parametrize(
    "table",
    [
        None,
        "file\nwest.tif\neast.tif",
        "year;Picture\n2020;west.tif\n2021;east.tif",
        "file,north,west,south,east\nwest.tif,,,,\neast.tif,,,,",
    ],
)
def test_a_folder_or_a_list_of_geotiffs_is_one_map(table, tmp_path):
    save(tmp_path / "west.tif", SPOTS[:, :96], UTM, UTM_GRID)  # the cut goes through a mark
    save(tmp_path / "east.tif", SPOTS[:, 96:], UTM, UTM_GRID @ Affine.translation(96, 0))
    path = tmp_path
    if table:
        path = tmp_path / "map.csv"
        path.write_text(table)
    assert worst_miss(GeoMap.read(path), UTM, UTM_GRID) < 0.15


def test_a_table_may_give_bounds_for_some_rows(tmp_path):
    save(tmp_path / "a.tif", SPOTS)
    (tmp_path / "map.csv").write_text("file,north,west,south,east\na.tif,,,,\na.tif,0.013,1,0,1.02")
    assert [tile.bounds[0] for tile in read_tiles(tmp_path / "map.csv")] == [51.5, 0.013]


def test_a_huge_geotiff_is_refused_before_it_is_decoded(tmp_path):
    path = tmp_path / "a.tif"
    options = {"sparse_ok": True, "tiled": True, "blockxsize": 4096, "blockysize": 4096}
    rasterio.open(path, "w", "GTiff", 90_000, 90_000, 3, UTM, UTM_GRID, "uint8", **options).close()
    with pytest.raises(ValueError, match="100 megapixels"):
        GeoMap.read(path)


@pytest.mark.parametrize(
    ("crs", "grid", "message"),
    [
        ("EPSG:4326", Affine(0.1, 0, 10, 0, -0.1, 50), "at most 5°"),
        ("EPSG:32660", Affine(100, 0, 825_000, 0, -100, 100_000), "antimeridian"),
        (UTM, Affine(1, 0, 9e9, 0, -1, 9e9), "off the Earth"),
        (None, Affine(0.1, 0, 3, 0, -0.1, 20), "which projection"),
        ("EPSG:4326", UTM_GRID, "look like metres"),
    ],
)
def test_an_impossible_place_is_explained(crs, grid, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        GeoMap.read(save(tmp_path / "a.tif", SPOTS, crs, grid))


def test_faults_of_files_are_named(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="holds no GeoTIFFs"):
        GeoMap.read(tmp_path)
    path = save(tmp_path / "a.tif", SPOTS)
    with pytest.raises(ValueError, match="crs='London' is not a projection"):
        GeoMap.read(path, crs="London")
    picture = save_with_world_file(tmp_path / "b.png", ".pgw", DEGREES_GRID)
    picture.with_suffix(".pgw").write_text("1\n0\n0\n-1")
    with pytest.raises(ValueError, match=r"b\.pgw must hold six numbers"):
        GeoMap.read(picture)
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(ValueError, match=r"a\.tif: it cannot be read"):
        GeoMap.read(path)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(ValueError, match="install rasterio"):
        GeoMap.read(path)
