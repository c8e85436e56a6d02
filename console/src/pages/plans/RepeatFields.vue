<script setup lang="ts">
import type { Repeat } from "@api";
import { computed } from "vue";
import { serverTime } from "@/api/clock";
import { addDays, dateAt } from "@/i18n/days";
import { t as fences } from "@/pages/fences/messages";
import ChoiceSet from "@/ui/ChoiceSet.vue";
import FormField from "@/ui/FormField.vue";
import { t } from "./messages";

const props = defineProps<{ start?: string }>();
const repeat = defineModel<Repeat>();

const week = Object.keys(fences.days) as (keyof typeof fences.days)[];
const firstDay = computed(() => dateAt(props.start ?? serverTime()));
const how = computed({
  get: () => (!repeat.value ? "once" : repeat.value.days ? "chosen" : "daily"),
  set(to) {
    const until = repeat.value?.until ?? addDays(firstDay.value, 6);
    repeat.value = to === "once" ? undefined : { until, days: to === "chosen" ? week.slice(0, 5) : undefined };
  },
});
</script>

<template>
  <div class="pair">
    <FormField v-slot="field" :label="t.repeat">
      <select v-bind="field" v-model="how">
        <option v-for="(name, value) in t.repeats" :key="value" :value>{{ name }}</option>
      </select>
    </FormField>
    <FormField v-if="repeat" v-slot="field" :label="t.lastDay">
      <input v-bind="field" v-model="repeat.until" type="date" :min="firstDay" :max="addDays(firstDay, 365)" required />
    </FormField>
  </div>
  <ChoiceSet v-if="repeat?.days" v-model="repeat.days" class="week" :label="t.onDays" :choices="week" :name="(day) => fences.days[day]" />
  <small v-if="repeat">{{ t.repeatHint }}</small>
</template>

<style scoped>
fieldset.week {
  grid-template-columns: repeat(auto-fill, minmax(4.3rem, 1fr));
}
</style>
