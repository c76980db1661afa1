library_sources += files('column.c', 'curve.c', 'figure.c', 'header.c', 'index.c', 'layout.c', 'map.c', 'measurements.c', 'rasp.c', 'records.c', 'rows.c', 'sheet.c', 'table.c', 'text.c')
