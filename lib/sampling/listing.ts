import { addon } from './addon';

/** The Listing of native/core/source.h. */
export interface Listing {
  pid: number;
  ppid: number;
  /** With the pid, says which process this is. A later one is younger. */
  start: number;
  ageMs: number;
  /** These three are NaN for another user's process on macOS. */
  cpuMs: number;
  reapedMs: number;
  rssBytes: number;
  /** JavaScript may hear of it much later. */
  readAtMs: number;
}

const FIELDS = 8;

/** Those of `pids` that exist; with none, every process. It reads no threads, so it costs far less than a snapshot. */
export async function listProcesses(pids: number[] = []): Promise<Listing[]> {
  const words = await addon().list(pids);
  const listings: Listing[] = [];
  for (let at = 0; at < words.length; at += FIELDS) {
    listings.push({
      pid: words[at],
      ppid: words[at + 1],
      start: words[at + 2],
      ageMs: words[at + 3],
      cpuMs: words[at + 4],
      reapedMs: words[at + 5],
      rssBytes: words[at + 6],
      readAtMs: words[at + 7],
    } as Listing);
  }
  return listings;
}
