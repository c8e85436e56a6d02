/** Has no letter that could be taken for a digit, since people type the id on a phone. */
const alphabet = "0123456789abcdefghjkmnpqrstvwxyz";

/** An id of 100 random bits. */
export const randomId = () => Array.from(crypto.getRandomValues(new Uint8Array(20)), (byte) => alphabet[byte % alphabet.length]).join("");

type Settings = [label: "url" | "id", value: string][];
const withId = (url: string, id: string) => `${new URL(url).href}?id=${encodeURIComponent(id)}`;

export const phoneApps = {
  "Traccar Client": (url: string, id: string): Settings => [
    ["url", url],
    ["id", id],
  ],
  OwnTracks: (url: string, id: string): Settings => [["url", withId(url, id)]],
  GPSLogger: (url: string, id: string): Settings => [
    ["url", `${withId(url, id)}&lat=%LAT&lon=%LON&timestamp=%TIMESTAMP&speedMs=%SPD&bearing=%DIR&altitude=%ALT&accuracy=%ACC&batt=%BATT`],
  ],
};
export type PhoneApp = keyof typeof phoneApps;
