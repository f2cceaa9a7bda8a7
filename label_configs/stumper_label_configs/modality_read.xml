<View idAttr="stumper-subtitles">
  <!-- The lines have no times to show, and there is nothing to select in them. -->
  <Style>
    #stumper-subtitles :is([class*="time--"], [class*="wrapper_header--"], [class*="selectAllBtnWrapper--"]) { display: none; }
    #stumper-subtitles [class*="phrase--"] { margin: 0 0 0.3rem; padding: 0.3rem 0.6rem; }
  </Style>
  <Paragraphs name="subtitles" value="$subtitles" layout="dialogue" nameKey="speaker" textKey="text"/>
</View>
