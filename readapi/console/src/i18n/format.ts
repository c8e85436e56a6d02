import type { Height } from "@api";
import { computed, readonly, ref } from "vue";
import { language } from "@/shell/preferences";
import { session } from "@/shell/session";
import { term } from "./terms";

/** RFC 3339, or epoch milliseconds. */
export type Time = string | number;

const ticking = ref(Date.now());
setInterval(() => (ticking.value = Date.now()), 1000);

/** The time, renewed every second. */
export const now = readonly(ticking);

/** Every time is shown in the tenant's zone, so that the whole duty room reads the same clock. */
export const timeZone = computed(() => session.value?.tenant.timeZone ?? "UTC");

function timeFormat(options: Intl.DateTimeFormatOptions) {
  const format = computed(() => new Intl.DateTimeFormat(language.value, { ...options, timeZone: timeZone.value }));
  return (time: Time) => format.value.format(new Date(time));
}

export const formatClock = timeFormat({ timeStyle: "medium" });
export const formatDate = timeFormat({ dateStyle: "medium" });
export const formatTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });
export const formatInstant = timeFormat({ dateStyle: "medium", timeStyle: "medium" });

const relative = computed(() => new Intl.RelativeTimeFormat(language.value, { style: "short", numeric: "auto" }));

/** Says how long ago something that has happened was. */
export function formatAgo(time: Time): string {
  const seconds = Math.max(0, (now.value - new Date(time).getTime()) / 1000);
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, length] = units.find(([, length]) => seconds >= length) ?? ["second", 1];
  return relative.value.format(-Math.floor(seconds / length), unit);
}

/** Shows a dash for a reading that is missing. */
export function formatNumber(value: number | undefined, unit = "", decimals = 0): string {
  return value === undefined ? "–" : value.toLocaleString(language.value, { maximumFractionDigits: decimals }) + unit;
}

export const formatHeight = (height?: Height) => (height ? `${formatNumber(height.m, " m")} ${term("datum", height.ref)}` : "–");

export const formatLatitude = (lat: number, decimals = 5) => `${Math.abs(lat).toFixed(decimals)}°${lat < 0 ? "S" : "N"}`;
export const formatLongitude = (lng: number, decimals = 5) => `${Math.abs(lng).toFixed(decimals)}°${lng < 0 ? "W" : "E"}`;
