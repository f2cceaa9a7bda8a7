<View>
  <Image name="image" value="$image" zoom="true" zoomControl="true" maxWidth="800px" maxHeight="55vh"/>
  <Header value="Question"/>
  <Text name="question" value="$question"/>
  <Header value="Answer"/>
  <TextArea name="answer" toName="image" editable="true" maxSubmissions="1" required="true"/>
</View>
