// Colours. The scales can be told apart with the common kinds of colour blindness.
import { clamp } from "./numbers";

export const INK = "#1f2933";
export const MUTED = "#616e7c";
export const FAINT = "#e9edf1";
export const PANEL = "#f6f8fa";
export const FAILED = "#b3261e";
export const BODY = "#f0b429";
export const SHAPE = "#f7dfa0";
export const CHOSEN = "#0072b2";
export const ARROWS: Record<string, string> = { velocity: "#009e73", force: "#a0309a" };
export const SERIES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#444444"];
export const FONT = "13px system-ui, sans-serif";

const STOPS = [
  [24, 72, 168],
  [70, 145, 215],
  [158, 162, 170],
  [232, 122, 70],
  [180, 20, 40],
];
const SHADE_COUNT = 129;

/** From the most negative to the most positive: red, green and blue. */
export const SHADES = Array.from({ length: SHADE_COUNT }, (_, k) => {
  const place = (k / (SHADE_COUNT - 1)) * (STOPS.length - 1);
  const stop = Math.min(Math.floor(place), STOPS.length - 2);
  return STOPS[stop].map((from, part) => Math.round(from + (place - stop) * (STOPS[stop + 1][part] - from)));
});
export const SHADE_STYLES = SHADES.map((parts) => `rgb(${parts.join()})`);

/** The shade of a share from -1 to 1. */
export const shadeOf = (share: number): number => Math.round(((clamp(share || 0, -1, 1) + 1) * (SHADE_COUNT - 1)) / 2);
