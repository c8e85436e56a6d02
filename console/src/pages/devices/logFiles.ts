/** A file that was chosen, or lies in a chosen zip. */
export interface LogFile {
  name: string;
  size: number;
  open: () => Promise<File>;
}

/** These endings tell logs from the photos and videos beside them. `skyledger import` has the same list. */
const logEnding = /\.(ulg|ulog|ulge|bin|tlog|srt|nmea|nma|gps|log|txt|gpx|kml|kmz|geojson|json|ndjson|jsonl|csv|tsv|xlsx)$/i;
const arduPilotCounter = /(^|\/)lastlog\.txt$/i;
const hidden = /(^|\/)\.[^./]/;

/** Lists the logs among some files, and counts the others. A file that is chosen itself is a log whatever its ending. */
export async function logsAmong(files: File[]) {
  const found = { logs: [] as LogFile[], others: 0 };
  function consider(log: LogFile, path: string) {
    if (hidden.test(path)) return;
    if (logEnding.test(path) && !arduPilotCounter.test(path)) found.logs.push(log);
    else found.others++;
  }
  for (const file of files) {
    const within = file.webkitRelativePath.replace(/^[^/]*\//, "");
    const log = { name: within || file.name, size: file.size, open: async () => file };
    if (/\.zip$/i.test(file.name) && !hidden.test(within)) {
      // A zip that cannot be opened is sent as it is, for the server to say why.
      const entries = await entriesOf(file).catch(() => void found.logs.push(log));
      for (const entry of entries ?? []) consider({ ...entry, name: `${log.name}/${entry.name}` }, entry.name);
    } else if (within) consider(log, within);
    else found.logs.push(log);
  }
  found.logs.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return found;
}

/** An entry is unzipped only when its turn comes. */
async function entriesOf(zip: File): Promise<LogFile[]> {
  const { BlobReader, BlobWriter, ZipReader } = await import("@zip.js/zip.js/lib/zip-core-native.js");
  const entries = await new ZipReader(new BlobReader(zip), { useWebWorkers: false, checkSignature: true }).getEntries();
  return entries
    .filter((entry) => !entry.directory)
    .map((entry) => ({
      name: entry.filename,
      size: entry.uncompressedSize,
      open: async () => new File([await entry.getData<Blob>(new BlobWriter())], entry.filename.replace(/.*\//, "")),
    }));
}
