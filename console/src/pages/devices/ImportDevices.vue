<script setup lang="ts">
import type { Device, DeviceImport } from "@api";
import { ref, shallowRef } from "vue";
import { api, body } from "@/api/client";
import { upload } from "@/api/upload";
import { useAction } from "@/api/useAction";
import { deviceKinds } from "@/api/values";
import { common } from "@/i18n/common";
import CharsetField from "@/ui/CharsetField.vue";
import FileButton from "@/ui/FileButton.vue";
import ModalDialog from "@/ui/ModalDialog.vue";
import TermField from "@/ui/TermField.vue";
import ImportRemarks from "./ImportRemarks.vue";
import { t } from "./messages";

const emit = defineEmits<{ imported: [] }>();

const [file, receipt] = [shallowRef<File>(), shallowRef<DeviceImport>()];
const [kind, charset] = [ref<Device["kind"]>(), ref<string>()];

const sending = useAction(async () => {
  if (!file.value) throw t.noFile;
  const query = { kind: kind.value, charset: charset.value };
  receipt.value = await body(api.POST("/api/v1/devices/import", { params: { query }, ...upload(file.value) }));
  emit("imported");
});
</script>

<template>
  <ModalDialog :title="t.importCsv" :submit="receipt ? undefined : t.import" :action="sending" @submit="sending.run()">
    <template v-if="receipt">
      <p role="alert" class="note" data-tone="good">{{ t.imported(receipt.created, receipt.updated, receipt.unchanged) }}</p>
      <ImportRemarks :remarks="receipt.warnings ?? []" />
    </template>
    <template v-else>
      <p class="muted">{{ t.csvHint }}</p>
      <div class="row">
        <FileButton :label="common.chooseFile" @choose="file = $event" /><span class="grow">{{ file?.name }}</span>
      </div>
      <TermField v-model="kind" :label="t.csvKind" group="deviceKind" :choices="deviceKinds" none="–" />
      <CharsetField v-model="charset" />
    </template>
  </ModalDialog>
</template>
