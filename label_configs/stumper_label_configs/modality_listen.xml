<View idAttr="stumper-sound">
  <Audio name="audio" value="$audio" decoder="webaudio" player="html5"/>
</View>
