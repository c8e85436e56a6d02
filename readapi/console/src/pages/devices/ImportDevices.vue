<script setup lang="ts">
import type { Device } from "@api";
import { ref } from "vue";
import { api, body } from "@/api/client";
import { upload } from "@/api/upload";
import { deviceKinds } from "@/api/values";
import TermField from "@/ui/TermField.vue";
import ImportDialog from "./ImportDialog.vue";
import { t } from "./messages";

const kind = ref<Device["kind"]>();
const send = (file: File) => body(api.POST("/api/v1/devices/import", { params: { query: { kind: kind.value } }, ...upload(file) }));
</script>

<template>
  <ImportDialog :title="t.importCsv" :hint="t.csvHint" :send>
    <TermField v-model="kind" :label="t.csvKind" group="deviceKind" :choices="deviceKinds" none="–" />
    <template #outcome="{ receipt }">
      <p class="note" data-tone="good">{{ t.imported(receipt.created, receipt.updated, receipt.unchanged) }}</p>
    </template>
  </ImportDialog>
</template>
