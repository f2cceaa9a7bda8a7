<View idAttr="stumper-task">
  <!-- The page puts its player into the first view. The configs of the frames and the subtitles follow. -->
  <View idAttr="stumper-clip">
    <View idAttr="stumper-player"/>
    <View idAttr="stumper-question"><Text name="question" value="$question"/></View>
  </View>
  <View idAttr="stumper-panel"/>
  <View className="record">
    <Style>
      #stumper-task { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 1rem; }
      #stumper-panel { display: none; }
    </Style>
    <Header value="The question" size="5"/>
    <TextArea name="written" toName="question" maxSubmissions="1"/>
    <Header value="The right answer" size="5"/>
    <TextArea name="right" toName="question" maxSubmissions="1"/>
    <Header value="The wrong options" size="5"/>
    <TextArea name="distractors" toName="question"/>
    <Header value="Tries" size="5"/>
    <TextArea name="tries" toName="question"/>
  </View>
</View>
