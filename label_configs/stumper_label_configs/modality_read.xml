<View idAttr="stumper-subtitles">
  <Paragraphs name="subtitles" value="$subtitles" layout="dialogue" nameKey="speaker" textKey="text"/>
</View>
