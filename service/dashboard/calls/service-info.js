// What the service has: its bank, and the modes, teachers and limits that it offers.
import { get } from "./api.js";
import { shortener } from "../elements.js";

/**
 * Gives the answer of /v1/service, with that of /v1/bank as its `bank`.
 *
 * The bank's `sources` are replaced by a {name, rows} for each name, largest first, and `bank.shortName(source)` gives
 * a name that is short enough to show.
 */
export async function readServiceInfo() {
  const [service, bank] = await Promise.all([get("v1/service"), get("v1/bank")]);
  const sources = mergeByName(bank.sources);
  const shortName = shortener(sources.map((source) => source.name));
  sources.sort((one, other) => other.rows - one.rows);
  return { ...service, bank: { ...bank, sources, shortName } };
}

/** Appends can give a bank several sources of one name. Those without rows are left out. */
function mergeByName(sources) {
  const rowsByName = new Map();
  for (const { name, rows } of sources) {
    if (rows > 0) rowsByName.set(name, (rowsByName.get(name) ?? 0) + rows);
  }
  return [...rowsByName].map(([name, rows]) => ({ name, rows }));
}
