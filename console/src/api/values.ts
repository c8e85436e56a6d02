export const deviceKinds = ["drone", "vehicle", "equipment"] as const;
export const datums = ["agl", "amsl", "wgs84", "takeoff"] as const;
/** Those in which the height of the ground itself can be given. */
export const groundDatums = ["amsl", "wgs84"] as const;
export const coordinateSystems = ["wgs84", "gcj02", "bd09"] as const;

/** Reads ids that are parted by spaces or commas, Chinese ones too. */
export const parseIds = (text: string) => [...new Set(text.split(/[\s,，、]+/).filter(Boolean))];

/** A replay names an aircraft that is not the tenant's by ~ and its id. */
export const foreignId = (aircraftId: string) => `~${aircraftId}`;
export const isForeign = (id: string) => id.startsWith("~");
