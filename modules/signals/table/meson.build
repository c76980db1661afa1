library_sources += files('column.c', 'curve.c', 'figure.c', 'index.c', 'layout.c', 'rasp.c', 'records.c', 'rows.c', 'sheet.c', 'table.c', 'text.c')
