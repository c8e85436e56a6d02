<!-- The time zone and the coordinates of a box whose frames name neither. -->
<script setup lang="ts">
import type { Terminal } from "@api";
import { coordinateSystems } from "@/api/values";
import FieldRow from "@/ui/FieldRow.vue";
import FormField from "@/ui/FormField.vue";
import TermField from "@/ui/TermField.vue";

defineProps<{ offsetLabel: string; crsLabel: string; usualOffset: string; error?: string }>();
const utcOffset = defineModel<string>("utcOffset", { required: true });
const crs = defineModel<NonNullable<Terminal["crs"]>>("crs", { required: true });
</script>

<template>
  <FieldRow>
    <FormField v-slot="field" :label="offsetLabel" :error>
      <input v-bind="field" v-model.trim="utcOffset" :placeholder="usualOffset" />
    </FormField>
    <TermField v-model="crs" :label="crsLabel" group="crs" :choices="coordinateSystems" />
  </FieldRow>
</template>
