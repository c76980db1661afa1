// A file holds its data in the page. A served page holds none, and asks the engine.
import type { FileData } from "./data";
import { live } from "./live";
import { replay } from "./replay";
import { report } from "./report";
import "./style.css";

const data = JSON.parse(document.getElementById("data")?.textContent ?? "null") as FileData | null;
if (data) (data.plots ? report : replay)(data);
else live();
