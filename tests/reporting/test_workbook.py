import shutil
import subprocess
import zipfile

import openpyxl
import polars as pl
import pytest

import basket


@pytest.fixture(scope="module")
def path(report, tmp_path_factory):
    path = tmp_path_factory.mktemp("workbook") / "report.xlsx"
    report.save(path)
    return path


@pytest.fixture(scope="module")
def workbook(path):
    return openpyxl.load_workbook(path)


def test_each_topic_has_a_sheet_with_filters_and_a_frozen_header(workbook):
    assert workbook.sheetnames[:4] == ["Decisions", "Findings", "About", "Offers"]
    assert {"Missions", "Products", "Categories", "Change", "Segments", "Glossary"} < set(workbook.sheetnames)
    for sheet in (sheet for sheet in workbook if sheet.max_row > 1):  # the others say why they are empty
        assert sheet.freeze_panes == "A2"
        assert sheet.auto_filter.ref == sheet.dimensions


def test_numbers_are_numbers_with_formats(workbook, report):
    sheet, rule = workbook["Rules"], report.tables["rules"].row(0, named=True)
    cells = {title.value: cell for title, cell in zip(sheet[1], sheet[2], strict=True)}
    for title, key, number_format in [
        ("Together", "count", "#,##0"),
        ("Confidence", "confidence", "0.0%"),
        ("At stake", "at_stake", '"$"#,##0'),
    ]:
        assert (cells[title].value, cells[title].number_format) == (pytest.approx(rule[key]), number_format)


def test_product_text_stays_text(workbook, names):
    assert {cell.value for cell in workbook["Products"]["A"][1:]} == set(names)
    cells = [cell for sheet in workbook for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


def test_no_file_names_a_customer(path, report, folder, tmp_path):
    report.save(tmp_path / "report.html")
    with zipfile.ZipFile(path) as archive:
        texts = [archive.read("xl/sharedStrings.xml").decode(), (tmp_path / "report.html").read_text("utf-8")]
    version = basket.load(folder).version
    texts += [table.write_csv() for name, table in version.tables.items() if name.startswith("findings.")]
    texts.append(str(version.info))
    for private in ("SECRET", "Zelda", "Hermit Lane"):
        assert not any(private in text for text in texts)


def test_libreoffice_opens_every_sheet_and_shows_text_as_text(path, workbook, names, tmp_path):
    if not (office := shutil.which("localc")):
        pytest.skip("Debian's package libreoffice-calc is not installed")
    every_sheet_as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        office,
        profile,
        "--headless",
        "--convert-to",
        every_sheet_as_shown,
        "--outdir",
        tmp_path,
        path,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    assert {file.stem for file in tmp_path.glob("*.csv")} == {
        f"report-{name}" for name in workbook.sheetnames
    }
    products = pl.read_csv(tmp_path / "report-Products.csv", infer_schema=False)
    assert dict(products["Product", "Price"].rows()) == {
        name: f"${2.5 + n:.2f}" for n, name in enumerate(names)
    }
