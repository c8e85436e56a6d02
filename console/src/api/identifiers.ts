import type { Device } from "@api";

export const identifierNames = ["remoteId", "mavlink", "mavlinkPort", "dji", "plate", "vin", "jt808", "imei", "osmand"] as const;
/** Every identifier that is set, with its scheme. */
export const identifiersOf = ({ identifiers }: Pick<Device, "identifiers">) =>
  [...identifierNames.map((scheme) => ({ scheme, value: identifiers?.[scheme] })), ...(identifiers?.others ?? [])].filter(
    ({ value }) => value,
  );
export const identifierValues = (device: Pick<Device, "identifiers">) => identifiersOf(device).map(({ value }) => value);
