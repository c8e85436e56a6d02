<!-- Closes an area in two clicks: this button, and then the place on the map, which the page hands to `closeAt`. -->
<script setup lang="ts">
import type { Position } from "geojson";
import { OctagonAlert } from "lucide-vue-next";
import { reactive, ref, useTemplateRef } from "vue";
import { api, refusedWith } from "@/api/client";
import { serverTime } from "@/api/clock";
import { useAction } from "@/api/useAction";
import { common } from "@/i18n/common";
import { formatTime } from "@/i18n/format";
import ErrorNote from "@/ui/ErrorNote.vue";
import FormField from "@/ui/FormField.vue";
import { t } from "./messages";

const props = defineProps<{ middle: Position; show: (fenceId: string) => Promise<unknown> }>();

/** The id of the fence that the next click makes. It outlasts a failure, so that a lost answer cannot close two areas. */
const id = ref<string>();
const terms = reactive({ name: "", radiusM: 500, minutes: 60 });
const form = useTemplateRef("form");

function aim() {
  id.value ??= `closed-${Math.random().toString(36).slice(2, 8)}`;
  close.error = undefined;
}

const close = useAction(async (coordinates: Position): Promise<void> => {
  const { name, radiusM, minutes } = terms;
  const [fenceId, end] = [id.value!, new Date(serverTime() + minutes * 60_000).toISOString()];
  const area = { geometry: { type: "Point" as const, coordinates }, radiusM, marginM: 0 };
  await api
    .POST("/api/v1/fences", {
      body: { id: fenceId, name: name || t.closedAt(formatTime(serverTime())), kind: "no_fly", closure: true, end, ...area },
    })
    .catch((error: unknown) => refusedWith(error, "fence_exists", "idempotency_key_reused") || Promise.reject(error));
  await props.show(fenceId);
  [id.value, terms.name] = [undefined, ""];
});

const closeAt = (place: Position) => form.value?.reportValidity() && close.run(place);
defineExpose({ id, closeAt });
</script>

<template>
  <button class="danger" :aria-expanded="!!id" @click="aim" @keydown.esc="id = undefined"><OctagonAlert />{{ t.closeArea }}</button>
  <form v-if="id" ref="form" class="floating stack" :aria-label="t.closeArea" @submit.prevent @keydown.esc="id = undefined">
    <p class="note" data-tone="danger" role="status">{{ t.aim }}</p>
    <FormField v-slot="field" :label="t.closureName"><input v-bind="field" v-model.trim="terms.name" maxlength="500" /></FormField>
    <div class="pair">
      <FormField v-slot="field" :label="t.radius">
        <input v-bind="field" v-model="terms.radiusM" type="number" min="1" max="100000" required />
      </FormField>
      <FormField v-slot="field" :label="t.minutes"
        ><input v-bind="field" v-model="terms.minutes" type="number" min="1" required
      /></FormField>
    </div>
    <ErrorNote :error="close.error" />
    <div class="row end">
      <button type="button" class="small" :disabled="close.busy" @click="id = undefined">{{ common.cancel }}</button>
      <button type="button" class="small" :disabled="close.busy" @click="closeAt(middle)">{{ t.closeMiddle }}</button>
    </div>
  </form>
</template>

<style scoped>
form {
  gap: var(--space-2);
  width: min(20rem, 100%);
  padding: var(--space-3);
  overflow-y: auto;
}
.pair {
  display: grid;
  grid-template-columns: repeat(2, minmax(0, 1fr));
  gap: var(--space-2);
}
input {
  width: 100%;
}
</style>
