import { computed, reactive, shallowRef, watch } from "vue";
import { useLoad } from "@/api/useLoad";

/** Checks a draft whenever its editor pauses. The last answer stays until the next, and is `outdated` meanwhile. */
export function useCheck<Draft, Answer>(
  draft: () => Draft | undefined,
  check: (draft: Draft, signal: AbortSignal) => Promise<Answer>,
  pauseMs = 300,
) {
  const asked = shallowRef<Draft>();
  const current = computed(draft);
  let last: AbortController | undefined;
  const load = useLoad(async () => {
    last?.abort();
    return asked.value && check(asked.value, (last = new AbortController()).signal);
  });
  watch(
    current,
    (latest, _, onCleanup) => {
      const timer = setTimeout(() => {
        asked.value = latest;
        void load.reload();
      }, pauseMs);
      onCleanup(() => clearTimeout(timer));
    },
    { immediate: true },
  );
  return reactive({
    answer: computed(() => (load.error ? undefined : load.data)),
    error: computed(() => load.error),
    outdated: computed(() => load.loading || asked.value !== current.value),
  });
}
