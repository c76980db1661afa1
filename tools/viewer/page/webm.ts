// One track of VP8 in a WebM file. That is a dozen elements, and a library for it would double the size of every page.

type Bytes = Uint8Array<ArrayBuffer>;

export interface Frame {
  bytes: Bytes;
  milliseconds: number;
  isKey: boolean;
}

const bytesOf = (number: number, count: number): Bytes =>
  Uint8Array.from({ length: count }, (_, k) => Math.floor(number / 256 ** (count - 1 - k)) % 256);

/** EBML: the element's number, the size of its contents in 8 bytes, and those. */
function element(id: number, ...contents: Bytes[][]): Bytes[] {
  const parts = contents.flat();
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  return [bytesOf(id, Math.ceil(Math.log2(id) / 8)), Uint8Array.of(1, ...bytesOf(size, 7)), ...parts];
}

const whole = (id: number, number: number) => element(id, [bytesOf(number, 4)]);
const text = (id: number, letters: string) => element(id, [new TextEncoder().encode(letters)]);
const float = (id: number, number: number) => element(id, [new Uint8Array(Float64Array.of(number).buffer).reverse()]);

const [EBML, DOC_TYPE, DOC_VERSION, DOC_READ_VERSION] = [0x1a45dfa3, 0x4282, 0x4287, 0x4285];
const [SEGMENT, INFO, TIME_SCALE, DURATION, MUXER, WRITER] = [0x18538067, 0x1549a966, 0x2ad7b1, 0x4489, 0x4d80, 0x5741];
const [TRACKS, TRACK, NUMBER, UID, TYPE, CODEC] = [0x1654ae6b, 0xae, 0xd7, 0x73c5, 0x83, 0x86];
const [VIDEO, WIDTH, HEIGHT, CLUSTER, TIME, BLOCK] = [0xe0, 0xb0, 0xba, 0x1f43b675, 0xe7, 0xa3];

/** Key frames are less than 32 seconds apart, and the first frame is one. */
export function webm(frames: Frame[], width: number, height: number): Blob {
  const groups: Frame[][] = [];
  for (const frame of frames)
    if (frame.isKey) groups.push([frame]);
    else groups.at(-1)?.push(frame);
  const clusters = groups.flatMap((group) => {
    const start = group[0].milliseconds;
    const block = ({ bytes, milliseconds, isKey }: Frame) =>
      element(BLOCK, [Uint8Array.of(0x81, ...bytesOf(milliseconds - start, 2), isKey ? 0x80 : 0), bytes]);
    return element(CLUSTER, whole(TIME, start), group.flatMap(block));
  });
  const duration = float(DURATION, (frames.at(-1)?.milliseconds ?? 0) + 1);
  const video = element(VIDEO, whole(WIDTH, width), whole(HEIGHT, height));
  const segment = element(
    SEGMENT,
    element(INFO, whole(TIME_SCALE, 1e6), duration, text(MUXER, "sinew"), text(WRITER, "sinew")),
    element(TRACKS, element(TRACK, whole(NUMBER, 1), whole(UID, 1), whole(TYPE, 1), text(CODEC, "V_VP8"), video)),
    clusters,
  );
  const header = element(EBML, text(DOC_TYPE, "webm"), whole(DOC_VERSION, 2), whole(DOC_READ_VERSION, 2));
  return new Blob([...header, ...segment], { type: "video/webm" });
}
