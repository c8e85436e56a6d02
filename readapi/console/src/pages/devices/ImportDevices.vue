<script setup lang="ts">
import type { Device } from "@api";
import { ref } from "vue";
import { api, body } from "@/api/client";
import { upload } from "@/api/upload";
import { deviceKinds } from "@/api/values";
import { term } from "@/i18n/terms";
import FormField from "@/ui/FormField.vue";
import ImportDialog from "./ImportDialog.vue";
import { t } from "./messages";

const kind = ref<Device["kind"]>();
const send = (file: File) => body(api.POST("/api/v1/devices/import", { params: { query: { kind: kind.value } }, ...upload(file) }));
</script>

<template>
  <ImportDialog :title="t.importCsv" :hint="t.csvHint" :send>
    <FormField v-slot="field" :label="t.csvKind">
      <select v-bind="field" v-model="kind">
        <option :value="undefined">–</option>
        <option v-for="value in deviceKinds" :key="value" :value>{{ term("deviceKind", value) }}</option>
      </select>
    </FormField>
    <template #outcome="{ receipt }">
      <p class="note" data-tone="good">{{ t.imported(receipt.created, receipt.updated, receipt.unchanged) }}</p>
    </template>
  </ImportDialog>
</template>
