<script setup lang="ts">
import { useAction } from "@/api/useAction";
import ErrorNote from "@/ui/ErrorNote.vue";
import FormField from "@/ui/FormField.vue";
import { t } from "./messages";
import { following, saveTenant, tenant } from "./tenant";

const form = following(() => {
  const { proximity, separationM, verticalSeparationM, crewedSeparationM, crewedVerticalSeparationM } = tenant();
  const { planGapM = 0, planGapHeightM = 0, planGapS = 0 } = tenant();
  return { proximity, separationM, verticalSeparationM, crewedSeparationM, crewedVerticalSeparationM, planGapM, planGapHeightM, planGapS };
});
const save = useAction(() => saveTenant(form));
</script>

<template>
  <form class="card stack" @submit.prevent="save.run()">
    <h2>{{ t.separation }}</h2>
    <label class="row"><input v-model="form.proximity" type="checkbox" />{{ t.proximity }}</label>
    <small>{{ t.proximityHint }}</small>
    <div class="numbers">
      <FormField v-for="(label, name) in t.separations" :key="name" v-slot="field" :label>
        <input
          v-bind="field"
          v-model="form[name]"
          type="number"
          min="1"
          :max="name === 'crewedSeparationM' ? 5000 : 2000"
          step="any"
          required
        />
      </FormField>
    </div>
    <h3>{{ t.gap }}</h3>
    <small>{{ t.gapHint }}</small>
    <div class="numbers gaps">
      <FormField v-for="(label, name) in t.gaps" :key="name" v-slot="field" :label>
        <input
          v-bind="field"
          v-model="form[name]"
          type="number"
          min="0"
          :max="{ planGapM: 10_000, planGapHeightM: 1000, planGapS: 86_400 }[name]"
          :step="name === 'planGapS' ? 1 : 'any'"
          required
        />
      </FormField>
    </div>
    <ErrorNote :error="save.error" />
    <div class="row end">
      <button class="primary" :disabled="save.busy">{{ t.saveSeparation }}</button>
    </div>
  </form>
</template>

<style scoped>
.numbers {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(17rem, 100%), 1fr));
  gap: var(--space-3);
}
.gaps {
  grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr));
}
input[type="number"] {
  width: 100%;
}
</style>
