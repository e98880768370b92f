"""Write a workbook with excelize, and read it back. Usage: demo.py FILE.xlsx"""

import io
import sys
from pathlib import Path

import excelize
from PIL import Image

# The figures are made up.
TABLE = [["Month", "Coast", "Hills"], ["January", 84.5, 131], ["February", 61, 102.5], ["March", 48, 77]]


def write(path: Path) -> None:
    with excelize.File() as book:
        for number, row in enumerate(TABLE, 1):
            book.set_sheet_row("Sheet1", f"A{number}", row)
        book.set_cell_formula("Sheet1", "B5", "SUM(B2:B4)")
        book.set_cell_style("Sheet1", "A1", "C1", book.new_style({"font": {"bold": True}}))

        series = [
            {"name": f"Sheet1!${c}$1", "categories": "Sheet1!$A$2:$A$4", "values": f"Sheet1!${c}$2:${c}$4"}
            for c in "BC"
        ]
        title = {"paragraph": [{"text": "Rainfall in mm"}]}
        book.add_chart("Sheet1", "E1", {"type": excelize.Col, "series": series, "title": title})

        picture = io.BytesIO()
        Image.radial_gradient("L").save(picture, "PNG")
        book.add_picture_from_bytes("Sheet1", "A7", {"extension": ".png", "file": picture.getvalue()})
        book.save_as(path)


def read(path: Path) -> None:
    with excelize.open_file(path) as book:
        print(book.get_rows("Sheet1")[1])
        print("the coast had", book.calc_cell_value("Sheet1", "B5"), "mm")
        print("pictures:", [picture.extension for picture in book.get_pictures("Sheet1", "A7")])
        try:
            book.get_rows("April")
        except excelize.ErrSheetNotExist as error:
            print("there is no sheet", error.sheet_name)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
    read(Path(sys.argv[1]))
