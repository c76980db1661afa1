"""validate.py SCHEMA FILE...: prints the name of each model that the schema rejects. A .md file holds many models."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import yaml

schema = json.loads(Path(sys.argv[1]).read_text())
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for path in map(Path, sys.argv[2:]):
    texts = [path.read_text()]
    if path.suffix == ".md":
        blocks = re.findall(r"^```yaml\n(.*?)^```", texts[0], re.M | re.S)
        texts = [block for block in blocks if re.search(r"^(run|components):", block, re.M)]
    for text in texts:
        error = jsonschema.exceptions.best_match(validator.iter_errors(yaml.safe_load(text)))
        if error:
            print(f"{path.name}: {'.'.join(map(str, error.absolute_path))}: {error.message}")
