"""Reads the tables that makers supply: approved answers, question sets and training pairs.

`reader` splits a CSV file or XLSX workbook into lines of cells, with `number_formats`. `records`
detects the format, reads JSON too, finds the header, and returns the cells by column name.

    for row in read_records(Path("answers.xlsx"), [QUESTION, ANSWER]):
        print(row.place, row.cells["question"])
"""
