import { computed } from "vue";

/** Stays the same value while its content does, since another makes the map draw again. */
export const steady = <T>(get: () => T) =>
  computed<T>((former) => {
    const value = get();
    return former && JSON.stringify(former) === JSON.stringify(value) ? former : value;
  });
