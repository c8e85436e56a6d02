<!-- With a `folderLabel` it takes several files, and has a second button for a whole folder. -->
<script setup lang="ts">
import { FolderUp, Upload } from "lucide-vue-next";
import { useTemplateRef } from "vue";

defineProps<{ label: string; folderLabel?: string }>();
const emit = defineEmits<{ choose: [file: File]; chooseAll: [files: File[]] }>();

const input = useTemplateRef("input");
function open(folder: boolean) {
  input.value!.webkitdirectory = folder;
  input.value!.click();
}
function take() {
  const files = [...(input.value!.files ?? [])];
  if (files[0]) {
    emit("choose", files[0]);
    emit("chooseAll", files);
  }
  input.value!.value = ""; // so that the same file, once mended, can be chosen again
}
</script>

<template>
  <button type="button" @click="open(false)"><Upload />{{ label }}</button>
  <button v-if="folderLabel" type="button" @click="open(true)"><FolderUp />{{ folderLabel }}</button>
  <input ref="input" type="file" :multiple="!!folderLabel" hidden @change="take" />
</template>
