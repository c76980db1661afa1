// Requests to the engine that served the page. protocol.c is the other side.

export type Parameters = Record<string, string | number>;

/** The engine did not answer, or is not the one that served this page. The message is for the user. */
export class Disconnection extends Error {}

const token = new URLSearchParams(location.search).get("token") ?? "";
const PATIENCE = 15_000;

const SILENT = "sinew view does not answer: it has ended or is busy, or the tunnel to it is down. Trying again…";
const REPLACED =
  "sinew view has been started again. Open the new address that it printed; you can still copy your changes from here.";

/** Nothing, if the request no longer makes sense for the model. */
export async function ask<Answer>(method: string, resource: string, parameters: Parameters = {}) {
  const query = Object.entries({ ...parameters, token }).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  let status = 0;
  try {
    const response = await fetch(`/${resource}?${query.join("&")}`, { method, signal: AbortSignal.timeout(PATIENCE) });
    status = response.status;
    if (status === 404) return undefined;
    return (await response.json()) as Answer;
  } catch {
    throw new Disconnection(status === 403 ? REPLACED : SILENT);
  }
}
